# Run by scripts/release, which sets the variables and generates .cache/release.
version: 2
project_name: reanchor

snapshot:
  version_template: "{{ .Env.VERSION }}"

builds:
  - main: ./cmd/reanchor
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath, -buildvcs=false]
    ldflags: ["-s -w -X main.releaseVersion=v{{ .Version }} -X main.releaseCommit={{ .Env.COMMIT }}"]
    mod_timestamp: "{{ .Env.SOURCE_DATE_EPOCH }}"

archives:
  - formats: [tar.gz]
    # The program in packaging/ finds the archives by this name.
    name_template: "reanchor_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    builds_info: { owner: root, group: root, mode: 0755, mtime: "{{ .Env.COMMIT_DATE }}" }
    files:
      - src: LICENSE
        info: &plain { owner: root, group: root, mode: 0644, mtime: "{{ .Env.COMMIT_DATE }}" }
      - { src: README.md, info: *plain }
      - { src: .cache/release/man/*, dst: man, strip_parent: true, info: *plain }
      - { src: .cache/release/completions/*, dst: completions, strip_parent: true, info: *plain }

nfpms:
  - formats: [deb]
    description: Keeps a coding agent anchored to the truth on disk
    maintainer: the reanchor authors
    license: MIT
    section: devel
    dependencies: [git]
    mtime: "{{ .Env.COMMIT_DATE }}"
    contents:
      - { src: LICENSE, dst: /usr/share/doc/reanchor/copyright, file_info: { mode: 0644 } }
      - { src: .cache/release/man/*, dst: /usr/share/man/man1/ }
      - { src: .cache/release/completions/reanchor.bash, dst: /usr/share/bash-completion/completions/reanchor }
      - { src: .cache/release/completions/_reanchor, dst: /usr/share/zsh/vendor-completions/_reanchor }
      - { src: .cache/release/completions/reanchor.fish, dst: /usr/share/fish/vendor_completions.d/reanchor.fish }

checksum:
  name_template: checksums.txt
