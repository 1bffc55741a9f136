"""NumPy's BLAS, which on some CPUs is faster than LibTorch's."""

import numpy as np


class Sgemm:
    SIDE = 2048

    def __init__(self):
        self.left, self.right, self.product = np.ones((3, self.SIDE, self.SIDE), np.float32)

    def facts(self):
        return {"version": f"NumPy {np.__version__}", "operations": 2 * self.SIDE**3}

    def reset(self):
        pass

    def run(self):
        np.matmul(self.left, self.right, out=self.product)
        return 1


def make(_flags):
    return Sgemm()
