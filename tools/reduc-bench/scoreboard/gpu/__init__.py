"""The scoreboard on an NVIDIA GPU.

CuPy holds the data, which the other libraries share through DLPack. So with NumPy in
CuPy's place, all but the floor's kernel runs on the CPU, which is how it is tested.
"""

# Those that are timed beside reduc.
LIBRARIES = ("torch", "torch.compile", "cupy", "jax", "reduc.torch")
