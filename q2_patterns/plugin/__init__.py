"""What it takes to be a QIIME 2 plugin: the registry, shared parameters and shards."""
