# Build with `benchlake build`, which adds the pages made from lake/ under results/.
site_name: benchlake
site_description: Published claims about small language models that a stranger can check.
strict: true
nav:
  - Home: index.md
  - Results: results/index.md
  - Guides:
      - Publish a report: guides/report.md
      - Ship an adapter: guides/patch.md
      - What did quantising cost?: guides/quantised.md
      - Make a leaderboard: guides/leaderboard.md
      - SQL cookbook: sql.md
  - Cases:
      - Files: files.md
      - Built-in suites: built-in-suites.md
      - Scorers: scorers.md
      - A model as the judge: judge.md
      - Tool calling: tool-calling.md
      - BFCL: bfcl.md
      - Unhappy paths: unhappy-paths.md
      - tau-bench: tau-bench.md
  - Runs:
      - Local models: local-models.md
      - Endpoints: endpoints.md
      - Prompts: prompts.md
      - Speed and memory: speed.md
      - Importing: importing.md
      - Sweeps, clusters and S3: teams.md
  - Publishing:
      - Reports: reports.md
      - Patches: patches.md
      - Leaderboards: leaderboard.md
      - The CI gate: gate.md
      - The site: site.md
      - Exploring a site: exploring.md
      - Export: export.md
  - Reference:
      - Commands: reference/commands.md
      - Configuration: reference/configuration.md
      - Views and macros: reference/views.md
      - Python API: python.md
      - The lake: lake.md
      - Statistics: statistics.md
      - Architecture: architecture.md
      - Limits: limits.md
  - Performance:
      - Generation: performance/generation.md
      - Large lakes: performance/scale.md
      - Large sites: performance/site.md
