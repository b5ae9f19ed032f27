"""The parts of KernelAssay that only Python can do: parsing and loading Python."""
