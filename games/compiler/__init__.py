"""What the compiled games share: Numba's settings, the kernel cache, the driver, and random numbers."""
