"""Turns fitted trees into text, pictures, SQL, ONNX, scikit-learn trees and files.

`outline` describes a tree's branches, `words` puts that description into words, and each export
reads those two. `saved` holds the Python half of the saved format.
"""
