"""What is measured: data sets, shards, metrics, results, tables and plots."""
