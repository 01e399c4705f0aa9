# What `cmake --install` puts in place, and the Debian package that `cpack` makes of it.
include(GNUInstallDirs)
set(generated "${PROJECT_BINARY_DIR}/cmd")

install(TARGETS gpuacct)
install(FILES "${PROJECT_BINARY_DIR}/kubectl-gpuacct" TYPE BIN)
install(CODE "file(ARCHIVE_CREATE OUTPUT [[${generated}/gpuacct.1.gz]] PATHS [[${generated}/gpuacct.1]]
                   FORMAT raw COMPRESSION GZip)")
install(FILES "${generated}/gpuacct.1.gz" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES "${generated}/gpuacct.bash" DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions" RENAME gpuacct)
install(DIRECTORY share/doc/ DESTINATION "${CMAKE_INSTALL_DOCDIR}/manual")
install(DIRECTORY share/examples fixtures/demo DESTINATION "${CMAKE_INSTALL_DOCDIR}")
install(CODE "file(ARCHIVE_CREATE OUTPUT [[${generated}/changelog.gz]] PATHS [[${PROJECT_SOURCE_DIR}/share/doc/changelog.md]]
                   FORMAT raw COMPRESSION GZip)")
install(FILES "${generated}/changelog.gz" TYPE DOC)

# The notices of the libraries whose code is in the program. With Debian's libraries, that is those that are headers.
if(GPUACCT_PORTABLE)
  install(DIRECTORY "${GPUACCT_PORTABLE}/notices" TYPE DOC)
elseif(EXISTS /etc/debian_version)
  foreach(package libcli11-dev libfmt-dev libkainjow-mustache-dev libsimdjson-dev libxxhash-dev nlohmann-json3-dev)
    install(FILES /usr/share/doc/${package}/copyright DESTINATION "${CMAKE_INSTALL_DOCDIR}/notices" RENAME ${package} OPTIONAL)
  endforeach()
endif()

# Under /usr, Debian's zsh looks in a folder of its own. The prefix is known only when installing.
install(CODE [[
  set(zsh_functions site-functions)
  if(EXISTS /etc/debian_version AND CMAKE_INSTALL_PREFIX MATCHES "/usr/?$")
    set(zsh_functions vendor-completions)
  endif()
]])
install(FILES "${generated}/_gpuacct" DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/\${zsh_functions}")

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "root <root@localhost>" CACHE STRING "The package's maintainer: whoever builds it")
set(CPACK_PACKAGE_DESCRIPTION
    "Which GPUs exist, who holds them, and what each project owes, across\nKubernetes, OpenShift, Slurm, Google Cloud and OpenStack.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ
                                                WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
if(GPUACCT_PORTABLE)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.28), libcurl4 (>= 7.61), libsqlite3-0 (>= 3.26), zlib1g, tzdata")
else()
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS tzdata)
endif()
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
include(CPack)
