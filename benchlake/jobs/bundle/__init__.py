"""The parts of an exported bundle, shared by `export`, `verify` and `import`."""
