# What `cmake --install` puts under the prefix. No file names the prefix, so it can be chosen then.
# Nothing goes in /etc, where an upgrade would overwrite what the operator has written.
include(GNUInstallDirs)
set(data ${CMAKE_INSTALL_DATADIR})

install(TARGETS lapse)
install(FILES packaging/lapse.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/lapse.ini packaging/prometheus/alerts.yml DESTINATION ${data}/lapse)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})

install(FILES packaging/completions/lapse.bash
        DESTINATION ${data}/bash-completion/completions RENAME lapse)
install(FILES packaging/completions/lapse.fish DESTINATION ${data}/fish/vendor_completions.d)
install(FILES packaging/completions/lapse.zsh DESTINATION ${data}/zsh/site-functions RENAME _lapse)

install(FILES packaging/systemd/lapse.service DESTINATION lib/systemd/system)
install(FILES packaging/systemd/sysusers.conf DESTINATION lib/sysusers.d RENAME lapse.conf)
install(FILES packaging/systemd/tmpfiles.conf DESTINATION lib/tmpfiles.d RENAME lapse.conf)
