"""Agent episodes, played by the `tau2` program of tau-bench's makers."""
