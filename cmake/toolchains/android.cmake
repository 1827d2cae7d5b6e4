# The NDK that ANDROID_NDK_HOME names. Without one, only the kernels are built.
if(DEFINED ENV{ANDROID_NDK_HOME})
    include("$ENV{ANDROID_NDK_HOME}/build/cmake/android.toolchain.cmake")
else()
    set(SYLVITE_MISSING_SDK "the Android NDK (set ANDROID_NDK_HOME)")
    include("${CMAKE_CURRENT_LIST_DIR}/kernels-only.cmake")
endif()
