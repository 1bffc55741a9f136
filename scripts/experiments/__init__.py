"""The experiments on labels from Kocaoglu et al., arXiv 1709.02023. scripts/reproduce runs them."""
