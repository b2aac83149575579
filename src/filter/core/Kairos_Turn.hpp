// Threads take turns in the C interface, since Teuchos' reference counts and Kokkos' scratch memory are not guarded
// against them, and MPI may not be either.
#ifndef KAIROS_TURN_HPP
#define KAIROS_TURN_HPP

namespace Kairos::Details {

/// This thread's turn. It is passed on whenever the thread waits for other ranks, whose threads may have taken their
/// turns in another order.
class Turn {
 public:
  Turn() noexcept;
  ~Turn();
  Turn(const Turn &) = delete;
  Turn &operator=(const Turn &) = delete;

  static bool isHeld();
  /// Lets the threads that wait for a turn have theirs, if this one has it.
  static void pass();

  /// One thread at a time may have leave to block; see Ranks::Blocking. A thread without a turn needs none.
  static bool askToBlock();
  static void endBlocking();
};

}  // namespace Kairos::Details

#endif
