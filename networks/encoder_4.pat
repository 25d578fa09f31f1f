SNNS pattern definition file V4.2
generated at an unrecorded time


No. of patterns : 4
No. of input units : 4
No. of output units : 4

# Input pattern 1:
1 0 0 0
# Output pattern 1:
1 0 0 0
# Input pattern 2:
0 1 0 0
# Output pattern 2:
0 1 0 0
# Input pattern 3:
0 0 1 0
# Output pattern 3:
0 0 1 0
# Input pattern 4:
0 0 0 1
# Output pattern 4:
0 0 0 1
