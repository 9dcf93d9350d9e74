# The .deb and the .rpm. They need no scripts: each user's service notices that
# its program was replaced or removed.
name: opencodex
version: ${VERSION}
arch: ${ARCH}
section: devel
priority: optional
maintainer: opencodex maintainers
description: |
  Use any model in OpenAI Codex, and control its sub-agents
  A login service, a tray app with a settings window, and the ocx command.
contents:
  - { src: dist/stage/linux/bin/ocx, dst: /usr/bin/ocx }
  - { src: dist/stage/linux/bin/ocx-desktop, dst: /usr/bin/ocx-desktop }
  - { src: ocx, dst: /usr/bin/opencodex, type: symlink }
  - { src: dist/stage/linux/share/applications/*, dst: /usr/share/applications/ }
  - { src: dist/stage/linux/share/icons/hicolor/512x512/apps/*, dst: /usr/share/icons/hicolor/512x512/apps/ }
  - { src: dist/stage/linux/share/doc/opencodex, dst: /usr/share/doc/opencodex, type: tree }
  - { src: dist/stage/linux/share/bash-completion/completions/*, dst: /usr/share/bash-completion/completions/ }
  - { src: dist/stage/linux/share/fish/vendor_completions.d/*, dst: /usr/share/fish/vendor_completions.d/ }
  - { src: dist/stage/linux/share/zsh/site-functions/*, dst: /usr/share/zsh/vendor-completions/, packager: deb }
  - { src: dist/stage/linux/share/zsh/site-functions/*, dst: /usr/share/zsh/site-functions/, packager: rpm }
overrides:
  deb:
    depends: ["libc6 (>= ${GLIBC})", ca-certificates, libgl1, libx11-6, libxcursor1, libxi6, libxinerama1, libxrandr2, libxxf86vm1]
    recommends: [fonts-noto-cjk, xdg-utils]
  rpm:
    depends:
      - glibc >= ${GLIBC}
      - ca-certificates
      - libGL.so.1()(64bit)
      - libX11.so.6()(64bit)
      - libXcursor.so.1()(64bit)
      - libXi.so.6()(64bit)
      - libXinerama.so.1()(64bit)
      - libXrandr.so.2()(64bit)
      - libXxf86vm.so.1()(64bit)
    recommends: [google-noto-sans-cjk-fonts, xdg-utils]
