"""What the results of several plugins are made of. Nothing here needs QIIME 2."""
