import ml_dtypes
import numpy as np

import sylvite

x = np.array([1, 2, 2, 4], np.float32)
assert sylvite.shuffle(np.arange(6), axis=0, groups=2).tolist() == [0, 3, 1, 4, 2, 5]
assert sylvite.sqsum(x, 2).tolist() == [5, 20]
assert np.allclose(sylvite.normalize(x, axis=0), x / 5)
assert sylvite.pow(x, 3).tolist() == [1, 8, 8, 64]
assert np.array_equal(sylvite.to_bf16(x / 3), (x / 3).astype(ml_dtypes.bfloat16))
sylvite.coo_sort(np.array([[3], [2], [1], [0]]), x)
assert x.tolist() == [4, 2, 2, 1]
print(sylvite.__file__)
