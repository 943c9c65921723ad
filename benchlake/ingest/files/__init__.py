"""Rows and JSON values out of files, in whatever form people save them."""
