import { render } from 'preact';
import { App } from './app.js';
import { takeTokenFromAddress } from './http.js';

takeTokenFromAddress();
// A new link that is pasted into an open tab changes only the fragment, and so loads nothing.
addEventListener('hashchange', () => takeTokenFromAddress() && location.reload());
render(<App />, document.getElementById('app') as HTMLElement);
