# Defines the target spvguard::spvguard, wherever the package is unpacked.
if(NOT TARGET spvguard::spvguard)
  get_filename_component(_spvguard "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(spvguard::spvguard SHARED IMPORTED)
  set_target_properties(spvguard::spvguard PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${_spvguard}/include")
  if(WIN32)
    set_target_properties(spvguard::spvguard PROPERTIES
      IMPORTED_LOCATION "${_spvguard}/bin/spvguard.dll"
      IMPORTED_IMPLIB "${_spvguard}/lib/libspvguard.dll.a")
  else()
    set_target_properties(spvguard::spvguard PROPERTIES
      IMPORTED_LOCATION "${_spvguard}/lib/libspvguard.so"
      IMPORTED_SONAME libspvguard.so)
  endif()
  unset(_spvguard)
endif()
