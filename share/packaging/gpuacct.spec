# The RPM, from files that `cmake --install` has put under the macro `staged`. share/scripts/release sets the macros.
%global debug_package %{nil}
%global __os_install_post %{nil}
%global _build_id_links none
%global _binary_payload w9.gzdio

Name: gpuacct
Version: %{gpuacct_version}
Release: 1
Summary: GPU inventory and billing
# RPM demands this field. gpuacct has been given no licence; those of its libraries are in notices/.
License: Unspecified
Requires: tzdata
Recommends: ca-certificates

%description
Which GPUs exist, who holds them, and what each project owes, across
Kubernetes, OpenShift, Slurm, Google Cloud and OpenStack.

%install
mkdir -p %{buildroot}
cp -a '%{staged}' %{buildroot}/usr

%files
/usr/bin/*
/usr/share/bash-completion/completions/gpuacct
/usr/share/zsh/site-functions/_gpuacct
%doc /usr/share/man/man1/gpuacct.1.gz
%dir /usr/share/doc/gpuacct
%doc /usr/share/doc/gpuacct/changelog.gz
%doc /usr/share/doc/gpuacct/demo
%doc /usr/share/doc/gpuacct/examples
%doc /usr/share/doc/gpuacct/manual
%license /usr/share/doc/gpuacct/notices
