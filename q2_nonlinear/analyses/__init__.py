"""A study in, a result out: the statistics, without QIIME 2."""
