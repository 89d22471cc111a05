"""This file marks the package as a stand-in. It offers `infer.interface`, and a command."""
