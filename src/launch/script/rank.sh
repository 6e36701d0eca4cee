# Goes between the launcher and the program. Rank 0 records which MPI it really loads.
if [ "${OMPI_COMM_WORLD_RANK:-${PMI_RANK:-}}" = 0 ]; then
  export LD_DEBUG=libs LD_DEBUG_OUTPUT="$PWD/.mpick/loaded"
fi
if [ -e .mpick/profile/loads ]; then
  export MPICK_PROFILE="$PWD/.mpick/profile"
  # The loader has no way to quote a path, but takes spaces in the folders that it searches.
  case $PWD in
    *[:\;$]*) ;;
    *\ *) export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$MPICK_PROFILE" LD_PRELOAD="${LD_PRELOAD:+$LD_PRELOAD:}libmpick.so" ;;
    *) export LD_PRELOAD="${LD_PRELOAD:+$LD_PRELOAD:}$MPICK_PROFILE/libmpick.so" ;;
  esac
  if [ -e .mpick/profile/steps ]; then
    read -r MPICK_PROFILE_STEPS <.mpick/profile/steps
    export MPICK_PROFILE_STEPS
  fi
fi
exec "$@"
