"""The product's work, written in PyTorch, Opacus, NumPy and Pillow."""
