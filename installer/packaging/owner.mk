# What only the project's owner can choose. Every package takes it from here, and leaves out what is empty.
# The text of the licence goes in a file LICENSE at the root.

# Name <address>
MAINTAINER =
# A URL
HOMEPAGE =
# SPDX names: of the project's licence, and of that of its AppStream description, which must be a permissive one.
PROJECT_LICENSE =
METADATA_LICENSE =
