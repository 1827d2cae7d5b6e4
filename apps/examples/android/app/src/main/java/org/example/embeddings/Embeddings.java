package org.example.embeddings;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;

public final class Embeddings {
    static {
        System.loadLibrary("embeddings");
    }

    private Embeddings() {}

    /** Scales each vector to unit length. The buffer is direct, in native byte order. */
    public static native void normalize(FloatBuffer vectors, int dimensions);

    public static String demonstrate() {
        FloatBuffer vector =
                ByteBuffer.allocateDirect(2 * Float.BYTES).order(ByteOrder.nativeOrder()).asFloatBuffer();
        vector.put(3).put(4);
        normalize(vector, 2);
        return "(3, 4) becomes (" + vector.get(0) + ", " + vector.get(1) + ")";
    }
}
