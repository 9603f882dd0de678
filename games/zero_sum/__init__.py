"""Two-player zero-sum games. Each module has the functions that `stepping.TreeRules` lists."""
