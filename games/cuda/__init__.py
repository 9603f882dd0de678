"""The driver for CUDA, which compiles the games' own functions. Only `threads` imports without numba-cuda."""
