---
# How many chips one pod may take, by accelerator-type. From the MindCluster 26.0.0 docs; other products take any.
module: [1, 2, 4, 8]
half: [1, 2, 4]
card: [1, 2]
module-910b-16: [1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16]
module-a3-16: [1, 2, 4, 6, 8, 10, 12, 14, 16]
module-a3-16-super-pod: [1, 2, 4, 6, 8, 10, 12, 14, 16]
