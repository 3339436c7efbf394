// For the sandbox's payment page: once its notice is answered, in a hidden frame, show the outcome.
addEventListener('submit', () => {
  document.querySelector('iframe')?.addEventListener('load', () => location.reload());
});
