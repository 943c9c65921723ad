"""The rows behind reports, patches and leaderboards, shared by pages and commands."""
