"""Sphinx's settings for the API reference."""

project = "pyg_oneshot"
extensions = ["sphinx.ext.autodoc", "sphinx.ext.napoleon"]
autodoc_default_options = {"members": True, "member-order": "bysource"}
# What PyTorch and PyG say of the methods that we override is in their own references.
autodoc_inherit_docstrings = False
napoleon_custom_sections = ["Shapes"]
napoleon_use_ivar = True
