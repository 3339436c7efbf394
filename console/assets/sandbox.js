// For the sandbox's payment page: once its notice is answered, in a hidden frame, show the outcome.
// It is not a module, which would run too late for a quick click.
addEventListener('submit', () => {
  document.querySelector('iframe')?.addEventListener('load', () => location.reload());
});
