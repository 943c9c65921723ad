-- The variance of a mean over n cases in clusters (families, or cases without one), given the sum over the
-- clusters of their squared residuals. Its root is the cluster-robust standard error.
create macro clustered_variance(residuals, n_clusters, n) as
residuals * n_clusters / nullif(n_clusters - 1, 0) / pow(n, 2);
