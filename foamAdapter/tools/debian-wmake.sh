# shellcheck shell=bash
# . debian-wmake.sh DIR: sets up wmake from the source tree in DIR as Debian's solvers were built.
export WM_PROJECT=OpenFOAM WM_PROJECT_DIR=$1 WM_DIR=$1/wmake FOAM_LIBBIN=/usr/lib
export WM_ARCH=linux64 WM_COMPILER=Gcc WM_COMPILE_OPTION=Opt WM_PRECISION_OPTION=DP
export WM_LABEL_SIZE=32 WM_OPTIONS=linux64GccDPInt32Opt
export PATH=$WM_DIR:$PATH
