#include <jni.h>

#include <sylvite/sylvite.h>

static void throw_invalid_argument(JNIEnv *env, const char *message) {
    (*env)->ThrowNew(env, (*env)->FindClass(env, "java/lang/IllegalArgumentException"), message);
}

JNIEXPORT void JNICALL Java_org_example_embeddings_Embeddings_normalize(JNIEnv *env, jclass type,
                                                                        jobject buffer,
                                                                        jint dimensions) {
    (void)type;
    /* A direct buffer does not move, so Sylvite works on it in place. */
    void *data = (*env)->GetDirectBufferAddress(env, buffer);
    const jlong count = (*env)->GetDirectBufferCapacity(env, buffer);
    if (data == NULL || dimensions < 1 || count % dimensions != 0) {
        throw_invalid_argument(env, "vectors must be a direct buffer of whole vectors");
        return;
    }
    const int64_t shape[] = {count / dimensions, dimensions};
    const sylvite_tensor vectors = sylvite_view(data, SYLVITE_F32, 2, shape, NULL);
    sylvite_normalize_options options = sylvite_normalize_defaults();
    options.axes[0] = -1;
    if (sylvite_normalize(NULL, &vectors, &vectors, &options) != SYLVITE_OK) {
        throw_invalid_argument(env, sylvite_last_error());
    }
}
