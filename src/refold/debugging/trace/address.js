const SETTLING_MS = 250;

const addressOf = (step) => (step.number ? `#${step.number}` : `#step-${step.index}`);

function stepLink(step) {
  return Object.assign(element("a", "", stepTitle(step)), { href: addressOf(step) });
}

/** Keeps the chosen step in the page's address, for reloading, going back and sharing. */
class Address {
  constructor(steps, onChange) {
    this.steps = steps;
    this.settling = null;
    window.onhashchange = () => {
      this.stopSettling();
      onChange();
    };
  }

  step() {
    return this.steps.find((step) => addressOf(step) === location.hash);
  }

  /** A quick run of passing steps, as from a held key, is one entry in the history: browsers limit how often it changes. */
  record(step, isPassing) {
    if (!isPassing || !this.settling) history.pushState(null, "", addressOf(step));
    this.stopSettling();
    if (!isPassing) return;
    this.settling = setTimeout(() => {
      this.settling = null;
      history.replaceState(null, "", addressOf(step));
    }, SETTLING_MS);
  }

  stopSettling() {
    clearTimeout(this.settling);
    this.settling = null;
  }
}
