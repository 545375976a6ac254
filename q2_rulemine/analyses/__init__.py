"""A study in, a result out: all the statistics and the results. No QIIME 2 is needed."""
