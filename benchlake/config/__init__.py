"""What `benchlake.toml` may say."""
