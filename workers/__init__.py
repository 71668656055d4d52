"""Networks, pattern streams and Numba kernels: arrays in, arrays out."""
