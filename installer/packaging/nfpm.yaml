# The .deb and the .rpm, as a template for scripts/pack. They need no scripts: each
# user's service notices that its program was replaced or removed.
{{- $name := env "PACKAGE"}}
{{- $desktop := eq $name "opencodex"}}
{{- $tree := print "dist/stage/" $name}}
name: {{$name}}
version: {{env "PACKAGE_VERSION"}}
version_schema: none
arch: {{env "ARCH"}}
section: devel
priority: optional
maintainer: {{env "MAINTAINER" | printf "%q"}}
homepage: {{env "HOMEPAGE" | printf "%q"}}
license: {{env "PROJECT_LICENSE" | printf "%q"}}
description: |
  Use any model in OpenAI Codex, and control its sub-agents{{if not $desktop}} (no window){{end}}
  opencodex lets Codex use any provider of language models, hosted or local,
  and lets you choose which models its sub-agents run on.
{{- if $desktop}}
  This package has the login service, the ocx command, and a tray app with a
  settings window.
conflicts: [opencodex-cli]
{{- else}}
  This package has the login service and the ocx command, for servers and WSL.
conflicts: [opencodex]
{{- end}}
contents:
  - { src: {{$tree}}/bin/ocx, dst: /usr/bin/ocx }
  - { src: ocx, dst: /usr/bin/opencodex, type: symlink }
  - { src: {{$tree}}/share/man/man1/ocx*, dst: /usr/share/man/man1/ }
  - { src: ocx.1.gz, dst: /usr/share/man/man1/opencodex.1.gz, type: symlink }
  - { src: {{$tree}}/share/doc/opencodex, dst: /usr/share/doc/{{$name}}, type: tree }
  - { src: {{$tree}}/share/bash-completion/completions/*, dst: /usr/share/bash-completion/completions/ }
  - { src: {{$tree}}/share/fish/vendor_completions.d/*, dst: /usr/share/fish/vendor_completions.d/ }
  - { src: {{$tree}}/share/zsh/site-functions/*, dst: /usr/share/zsh/vendor-completions/, packager: deb }
  - { src: {{$tree}}/share/zsh/site-functions/*, dst: /usr/share/zsh/site-functions/, packager: rpm }
  - { src: {{$tree}}-control/changelog.gz, dst: /usr/share/doc/{{$name}}/changelog.gz, packager: deb }
  - { src: {{$tree}}-control/copyright, dst: /usr/share/doc/{{$name}}/copyright, packager: deb }
  - { src: {{$tree}}-control/overrides, dst: /usr/share/lintian/overrides/{{$name}}, packager: deb }
{{- if $desktop}}
  - { src: {{$tree}}/bin/ocx-desktop, dst: /usr/bin/ocx-desktop }
  - { src: {{$tree}}/share/applications/*, dst: /usr/share/applications/ }
  - { src: {{$tree}}/share/metainfo/*, dst: /usr/share/metainfo/ }
  - { src: {{$tree}}/share/icons/hicolor/512x512/apps/*, dst: /usr/share/icons/hicolor/512x512/apps/ }
overrides:
  deb:
    depends: ["libc6 (>= {{env "GLIBC"}})", ca-certificates, libgl1, libx11-6, libxcursor1, libxi6, libxinerama1, libxrandr2, libxxf86vm1]
    recommends: [fonts-noto-cjk, xdg-utils, gnome-keyring | libkf5wallet-bin | keepassxc]
    replaces: [opencodex-cli]
  rpm:
    depends:
      - glibc >= {{env "GLIBC"}}
      - ca-certificates
      - libGL.so.1()(64bit)
      - libX11.so.6()(64bit)
      - libXcursor.so.1()(64bit)
      - libXi.so.6()(64bit)
      - libXinerama.so.1()(64bit)
      - libXrandr.so.2()(64bit)
      - libXxf86vm.so.1()(64bit)
    recommends: [google-noto-sans-cjk-fonts, xdg-utils, gnome-keyring]
{{- else}}
depends: [ca-certificates]
overrides:
  deb:
    replaces: [opencodex]
{{- end}}
