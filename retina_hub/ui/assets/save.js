// Saves the file that the server has just put in this component.
watch("value", async () => {
  const link = element.querySelector("a");
  if (!link) return;
  const { href, download } = link;
  // Browsers limit the size of a data URL that they save, but not that of a blob.
  const url = URL.createObjectURL(await (await fetch(href)).blob());
  Object.assign(document.createElement("a"), { href: url, download }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
});
