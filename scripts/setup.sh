# Shared by scripts/run and scripts/test: installs what is missing, and says so first.
# shellcheck shell=bash

RUN_PACKAGES=(g++ libvulkan1 mesa-vulkan-drivers libx11-6 libx11-xcb1 libxcursor1 libxi6 libxkbcommon0
    libxkbcommon-x11-0 libwayland-client0)
RUN_NEEDS="a C++ compiler, the Vulkan loader, and a Vulkan 1.3 driver (your GPU's, or Mesa's lavapipe)"

# Usage: require "WHAT OTHER SYSTEMS NEED" DEBIAN_PACKAGE...
require() {
    local needs=$1 package missing=() sudo=()
    shift
    if ! command -v cargo >/dev/null; then
        echo "splitframe needs Rust 1.95 or later; get it from https://rustup.rs" >&2
        exit 1
    fi
    if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu, so nothing is installed. You need $needs." >&2
        return
    fi
    for package; do
        dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "Installing with apt-get: ${missing[*]}" >&2
    [ "$(id -u)" -eq 0 ] || sudo=(sudo)
    "${sudo[@]}" apt-get update -qq >&2
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}
