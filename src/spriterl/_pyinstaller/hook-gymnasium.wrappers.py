"""This keeps Gymnasium's converters of arrays from bringing PyTorch and JAX into a bundle.

A program that uses those converters imports the library itself, and so still gets it.
"""

excludedimports = ["jax", "torch"]
