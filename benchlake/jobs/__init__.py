"""Work that spans the parts: what a command does, without its parsing or printing."""
