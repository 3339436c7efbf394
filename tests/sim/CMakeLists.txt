# The simulator; see docs/testing.md.
file(GLOB SIM_SOURCES CONFIGURE_DEPENDS *.c)
add_executable(lapse_sim ${SIM_SOURCES})
target_link_libraries(lapse_sim PRIVATE test_support)

add_test(NAME sim_keeps_the_promises COMMAND lapse_sim 1 100)
add_test(NAME sim_replays_a_seed
  COMMAND ${CMAKE_COMMAND} -DSIM=$<TARGET_FILE:lapse_sim> -P ${CMAKE_CURRENT_SOURCE_DIR}/replay.cmake)
