"""Tables in text files, workbooks and ARFF."""
