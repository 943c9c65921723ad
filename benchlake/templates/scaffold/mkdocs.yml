# `benchlake build` joins your pages in docs/ to the generated ones, and every setting here holds.
# After a build, the next line lets `mkdocs build` and `zensical build` make the same site.
INHERIT: .benchlake/site/inherited.yml

site_name: SITE_NAME
# site_url: https://example.org/benchmarks/
