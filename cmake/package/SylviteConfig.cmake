# Defines Sylvite::sylvite (static) and Sylvite::shared.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/SylviteTargets.cmake")
