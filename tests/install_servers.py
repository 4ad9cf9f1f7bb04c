"""Install the servers that the tests run, from conda-forge, with no conda program on the machine."""

import asyncio
import sys

import rattler

PACKAGES = [
    "etcd",
    "kubernetes-client 1.34.*",
    "kubernetes-server 1.34.*",
    "minio-server",
    "postgresql 18.*",
]


async def install(prefix):
    records = await rattler.solve(["conda-forge"], PACKAGES, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(sys.argv[1]))
